_target_: hydra_plugins.workbench_sweeper.plugin.WorkbenchSweeper
params: null
