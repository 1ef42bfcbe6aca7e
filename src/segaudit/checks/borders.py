"""What resampling cannot show of rules: borders that the file's order draws, and fixed ones."""

from dataclasses import replace

import numpy as np

from segaudit.numerics import weighted
from segaudit.numerics.streams import key_for
from segaudit.recipes.contract import Draw, Prepared
from segaudit.recipes.rules import RulesModel
from segaudit.recipes.scores import Ranked
from segaudit.resampling.tasks import Partition
from segaudit.result import Borders

NEAR, _ORDERS = 0.05, 10


def borders(customers: Prepared, partition: Partition, seed: int) -> Borders | None:
    model = partition.model
    if not isinstance(model, RulesModel):
        return None
    recipe, data, weights = model.recipe, customers.data, customers.weights
    variables, by_order, near = recipe.declared.variables, None, None
    if any(variable.score and variable.ties == "row-order" for variable in variables):
        keys = (key_for(seed, "sorted anew", number) for number in range(_ORDERS))
        draws = (Draw.of_everyone(customers.rows, key) for key in keys)
        moved = (next(recipe.fit(customers, draw, [0])).labels != model.labels for draw in draws)
        by_order = float(np.mean([weighted.mean(each, weights) for each in moved]))
    if fixed := [v.name for v in variables if not v.score and not v.is_category]:
        own, moves = model.assign(customers), np.zeros(customers.rows, bool)
        for name in fixed:
            for factor in (1 - NEAR, 1 + NEAR):
                columns = data.columns | {name: Ranked(factor * data.columns[name].values)}
                nudged = replace(customers, data=replace(data, columns=columns))
                moves |= model.assign(nudged) != own
        near = weighted.mean(moves, weights)
    cuts = {name: tuple(float(value) for value, _ in own) for name, own in model.cuts.items()}
    return Borders(cuts=cuts, decided_by_order=by_order, near_a_threshold=near)
