from workbench.config.compose import shipped_composer
from workbench.config.grid import Grid
from workbench.engine.trainers import trainer_names
from workbench.run import names
from workbench.run.execute import Worker
from workbench.sweeps.plan import Planner, plan_requests


def numbers(record):
    results = {key: repr(value) for key, value in record.results.items() if key != names.SECONDS}
    curves = {key: values.tobytes() for key, values in record.curves.items()}
    return results, curves, record.artifacts.get(names.MODEL_FILE), record.tags


def test_a_run_does_not_depend_on_what_its_worker_ran_before():
    composer, planner = shipped_composer(), Planner()
    overrides = ["data=iris,triangle", f"trainer={','.join(trainer_names())}", "stop.epochs=8"]
    overrides += ["trainer.learning_rate=0.1,1e300", "trainer.weight_decay=0.01,0", "seed=0,1"]
    plan = plan_requests(composer.requests(Grid(composer.loader, overrides)), planner)
    jobs = [each.job for planned in plan.studies.values() for each in planned.values()]
    worker = Worker(planner.datasets)
    in_turn = [worker.run(job) for job in jobs]
    assert "diverged" in {record.tags[names.STOP_REASON] for record in in_turn}
    for job, record in zip(jobs, in_turn, strict=True):
        assert numbers(record) == numbers(Worker(planner.datasets).run(job))
