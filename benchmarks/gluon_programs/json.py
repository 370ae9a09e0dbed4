import json


def round_trip(n):
    shape = {"id": n, "name": f"shape {n}", "points": [{"x": n, "y": 1}, {"x": 2, "y": n}, {"x": 3, "y": 4}]}
    text = json.dumps(shape, separators=(",", ":"))
    back = json.loads(text)
    return len(text) + back["id"] + back["points"][1]["y"]


print(sum(round_trip(n) for n in range(1, 8001)))
