function [predicted, labels, low, high] = workbench_predict(model, X)
%WORKBENCH_PREDICT Predict from raw inputs with a model exported by bp-workbench.
%   model = load('model.mat');
%   predicted = workbench_predict(model, X)
%   [probabilities, labels] = workbench_predict(model, X)
%   [predicted, ~, low, high] = workbench_predict(model, X)
%
%   X has one row per case, and its columns are in the order of model.input_names.
%   It is a matrix, or a cell array if some inputs are words: {1.5, 'red'; 2, 'blue'}.
%   NaN, [] and '' are missing values, and so are those in model.reading.missing_numbers.
%   A date is datenum(date) - datenum(1970, 1, 1).
%   The result has one column for each of the model's targets, or for each of its classes.
%   low and high are the ends of the prediction interval, or [] if the model has none.

if model.version > 2
    error('This model is newer than workbench_predict.m. Delete that file and export again.');
end
if ~(isnumeric(X) || islogical(X) || iscell(X))
    error('X needs to be a matrix of numbers, or a cell array.');
end
if size(X, 2) ~= numel(model.input_names)
    error('X needs one column for each of the %d model.input_names.', numel(model.input_names));
end
if isfield(model, 'reading') && ~isempty(model.reading.missing_numbers)
    X = without_codes(X, model.reading.missing_numbers);
end
members = {model};
if isfield(model, 'members')
    members = model.members;
end
predicted = 0;
for m = 1:numel(members)
    predicted = predicted + evaluate(members{m}, model.input_names, X) / numel(members);
end
labels = {};
if ~isempty(members{1}.classes)
    [~, best] = max(predicted, [], 2);
    labels = reshape(members{1}.classes(best), [], 1);
end
low = [];
high = [];
if nargout > 2 && ~isempty(model.interval)
    widths = half_widths(model.interval, [model.input_names, members{1}.targets], X, predicted);
    low = predicted - widths;
    high = predicted + widths;
end
end

function X = without_codes(X, codes)
if iscell(X)
    X(cellfun(@(x) isnumeric(x) && isscalar(x) && any(x == codes), X)) = {NaN};
else
    X = double(X);
    X(ismember(X, codes)) = NaN;
end
end

function widths = half_widths(interval, names, X, predicted)
widths = interval.half_widths;
if isfield(interval, 'factors')
    if iscell(X)
        predicted = num2cell(predicted);
    else
        X = double(X);
    end
    for k = 1:numel(interval.factors)
        widths = widths .* evaluate(interval.factors{k}, names, [X, predicted]);
    end
end
end

function Y = evaluate(network, names, X)
A = encode(network, names, X);
for k = 1:numel(network.layers)
    layer = network.layers{k};
    A = activate(layer.activation, A * layer.weights' + layer.biases);
end
Y = decode(network.outputs, A);
end

function F = encode(network, names, X)
blocks = cell(1, numel(network.inputs));
for k = 1:numel(network.inputs)
    entry = network.inputs{k};
    column = X(:, strcmp(names, entry.name));
    if strcmp(entry.kind, 'word')
        blocks{k} = word_features(entry, column);
    else
        blocks{k} = number_features(entry, column);
    end
end
F = [blocks{:}];
if ~isempty(network.pca)
    p = network.pca;
    F = ((F - p.mean) * p.components' - p.offset) ./ p.scale;
end
if isfield(network, 'terms')
    F = [F, F(:, network.terms(:, 1) + 1) .* F(:, network.terms(:, 2) + 1)];
end
if isfield(network, 'pieces')
    p = network.pieces;
    F = min(max((F(:, p.places + 1) - p.starts) ./ (p.ends - p.starts), 0), 1) - p.means;
end
end

function F = word_features(entry, column)
if ~iscell(column)
    column = num2cell(column);
end
F = repmat(reshape(entry.shares, 1, []), numel(column), 1);
for row = 1:numel(column)
    word = strtrim(num2str(column{row}, 15));
    match = strcmp(entry.categories, word);
    if ~any(match)
        match = strcmpi(entry.categories, word);
    end
    if sum(match) == 1
        F(row, :) = match;
    end
end
end

function F = number_features(entry, x)
if iscell(x)
    x(cellfun('isempty', x)) = {NaN};
    if ~all(cellfun(@(v) isnumeric(v) || islogical(v), x))
        error('The input %s needs numbers.', entry.name);
    end
    x = cellfun(@double, x);
end
x = double(x);
% Fifty years past the training rows, a number is a date in another form, such as 20240131.
bad = find(x > entry.range(2) + 18262, 1);
if strcmp(entry.kind, 'date') && ~isempty(bad)
    error('Row %d, column %s: %.15g is not in days since 1970-01-01.', bad, entry.name, x(bad));
end
x(isnan(x) | entry.constant) = entry.fill;
if isfield(entry, 'floor')
    excess = x - entry.floor;
    y = transform(entry.transform, max(excess, 0) + entry.start) + entry.slope * min(excess, 0);
else
    y = transform(entry.transform, x);
end
bad = find(~isfinite(y) | imag(y) ~= 0, 1);
if ~isempty(bad)
    error('Row %d, column %s: the model cannot take %g.', bad, entry.name, x(bad));
end
F = (y - entry.offset) / entry.scale;
if isfield(entry, 'periods')
    if ~entry.trend
        F = zeros(numel(x), 0);
    end
    for k = 1:numel(entry.periods)
        turns = x / entry.periods(k);
        angles = 2 * pi * (turns - floor(turns));
        F = [F, sin(angles), cos(angles)];
    end
end
end

function x = transform(name, x)
switch name
    case 'log'
        x = log(x);
    case 'sqrt'
        x = sqrt(x);
    case 'cbrt'
        x = nthroot(x, 3);
end
end

function A = activate(name, A)
switch name
    case 'tansig'
        A = tanh(A);
    case 'logsig'
        A = 1 ./ (1 + exp(-A));
    case 'bipolar'
        A = tanh(A / 2);
    case 'relu'
        A = max(A, 0);
    case 'radbas'
        A = exp(-A .^ 2);
    case 'satlin'
        A = min(max(A, 0), 1);
    case 'satlins'
        A = min(max(A, -1), 1);
    case 'elliotsig'
        A = A ./ (1 + abs(A));
    case 'softmax'
        A = exp(A - max(A, [], 2));
        A = A ./ sum(A, 2);
    case 'purelin'
    otherwise
        error('This model is newer than workbench_predict.m. Delete that file and export again.');
end
end

function Y = decode(outputs, A)
Y = A .* outputs.scale + outputs.offset;
switch outputs.transform
    case 'log'
        Y = exp(Y);
    case 'sqrt'
        Y = Y .^ 2;
    case 'cbrt'
        Y = Y .^ 3;
end
if strcmp(outputs.kind, 'scores')
    Y = max(Y + (1 - sum(Y, 2)) / size(Y, 2), 0);
    Y = Y ./ sum(Y, 2);
end
end
