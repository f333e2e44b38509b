"""Valid requests for every method: mutations of these reach far past the first checks."""

from bellman.v1 import service_pb2 as service

WORDS = {
    "session": ["table", "grid", "rows", "new"],
    "action": ["go", "stay", "up", "left", "up-left", "0", "1"],
    **{part: ["goal", "terminal"] for part in ("reach", "until", "label")},
    **{
        part: ["a", "b", "c", "end", "0", "1", "3", "5", "0,0", "1,1", "3,0"]
        for part in ("state", "start", "explain", "cells", "goal", "values", "name")
    },
    "rows": ["....", ".#.G", "S..S", "####", "G", "~~.X"],
    "legend": ["G", "X", ".", "~", "#"],
}


def outcome(state, action, next_state, probability=1, reward=0):
    where = {"state": state, "action": action, "next_state": next_state}
    return {**where, "probability": probability, "reward": reward}


TABLE = {
    "criterion": {"discount": 0.9},
    "states": [
        {"name": "a", "start_probability": 1},
        {"name": "end", "terminal_value": 2, "labels": ["goal"]},
    ],
    "transitions": [
        outcome("a", "go", "b", 0.5, 1),
        outcome("a", "go", "c", 0.5, -1),
        outcome("a", "stay", "a"),
        outcome("b", "go", "end", reward=3),
        outcome("b", "stay", "c", reward=1),
        outcome("c", "go", "b", reward=-2),
    ],
}
GRID = {
    "rows": ["...G", ".#.X", "S..."],
    "legend": {"G": {"terminal_value": 1, "label": "goal"}, "X": {"terminal_value": -1}},
    "slip": 0.2,
    "step_reward": -0.04,
}
OUTCOMES = {"next_states": [1, 2, 0, 2], "probabilities": [0.5, 0.5, 1, 1]}
CHOICES = {"choice_counts": [2, 1, 0], "outcome_counts": [2, 1, 1], "choice_rewards": [1, 0, -1]}
COLUMNS = {"states": [0, 0, 0, 1], "actions": [0, 0, 1, 0], "rewards": [1, 2, 0, -1]}
NAMES = {"names": {"states": ["a", "b", "end"], "actions": ["go", "stay"]}}
FACTS = {
    "states": {"start": {"states": [0], "values": [1]}, "labels": [{"name": "goal", "states": [2]}]}
}


def upload(session, header, *parts):
    start = {"session": session, "header": {"criterion": {"discount": 0.9}, **header}}
    return [service.UploadSessionRequest(**p) for p in ({"start": start}, *parts, {"complete": 1})]


def creations(table, grid, rows):
    total = {"discount": 1}
    return [
        service.CreateSessionRequest(session=table, model=TABLE),
        service.CreateSessionRequest(session=grid, model={"criterion": total, "grid": GRID}),
        upload(rows, {"state_count": 3}, {"choices": CHOICES | OUTCOMES}, FACTS),
    ]


SESSIONS = creations("table", "grid", "rows")
CREATIONS = [
    *creations("new", "new", "new"),
    upload("new", {}, NAMES, {"table": COLUMNS | OUTCOMES}, FACTS),
    upload("new", {"grid": GRID}),
    service.ForkSessionRequest(session="grid", new_session="new"),
]
EDITS = [
    service.EditModelRequest(session=session, edit=edit)
    for session, edit in [
        ("table", {"set_choices": [outcome("c", "stay", "a", reward=1)], "discount": 1}),
        ("table", {"remove_choices": [{"state": "c", "action": "go"}]}),
        ("table", {"set_rewards": [{"state": "a", "action": "stay", "reward": 1}]}),
        ("table", {"terminal_values": {"end": 5}}),
        ("rows", {"all_rewards": [1, 2, 3]}),
        ("grid", {"block_cells": ["2,0"], "free_cells": ["1,1"]}),
        ("grid", {"goal": "0,0", "slip": 0.5, "step_reward": 1}),
    ]
]
POLICIES = {
    "table": {"entries": [{"state": "a", "action": "go"}, {"state": "b", "action": "stay"}]},
    "grid": {"positions": [1, 1, 1, -1, 0, -1, 0, -1, 0, 3, 3, 3]},
    "rows": {"states": [0, 0], "actions": [0, 1], "probabilities": [0.5, 0.5]},
}
CRITERIA = [{}, {"discount": 1}, {"average": True}, {"horizon": 3}, {"reach": "goal"}]
CRITERIA += [{"until": "goal", "minimize": True}]


def questions(session, criterion, policy):
    """Calls on one session. A policy of None is left unset."""
    common = {"session": session, "criterion": criterion}
    output = {"runner_up": True, "ties": True}
    return [
        service.SolveRequest(**common, output=output),
        service.ValueIterateRequest(**common, limits={"max_iterations": 1000}),
        service.PolicyIterateRequest(**common, policy=policy),
        service.EvaluateRequest(**common, policy=policy, output=output),
        service.SweepRequest(**common, policy=policy, count=3, snapshots=[1]),
        service.SimulateRequest(**common, policy=policy, episodes=9, max_steps=50, trajectories=1),
        service.AnalyzeRequest(**common, policy=policy),
        service.QueryRequest(session=session, state_numbers=[0, 2]),
        service.ReadResultRequest(session=session, output=output),
        service.GetSessionRequest(session=session, with_grid=True),
        service.ListSessionsRequest(page_size=2),
        service.DeleteSessionRequest(session="new"),
    ]
