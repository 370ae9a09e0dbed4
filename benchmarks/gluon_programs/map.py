def insert(key, value, tree):
    if tree is None:
        return key, value, None, None
    here, old, left, right = tree
    if key < here:
        return here, old, insert(key, value, left), right
    return (key, value, left, right) if key == here else (here, old, left, insert(key, value, right))


def find(key, tree):
    while tree is not None and key != tree[0]:
        tree = tree[2] if key < tree[0] else tree[3]
    return 0 if tree is None else tree[1]


entries = None
for n in range(40000, 0, -1):
    entries = insert(n * n * 7919 % 100003, n, entries)
print(sum(find(n * 7919 % 100003, entries) for n in range(1, 100001)))
