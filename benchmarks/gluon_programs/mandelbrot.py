def escape(cx, cy):
    x = y = 0.0
    n = 0
    while n < 100 and x * x + y * y <= 4.0:
        x, y, n = x * x - y * y + cx, 2.0 * x * y + cy, n + 1
    return n


print(sum(escape(column / 100.0 - 1.5 - 0.5, row / 100.0 - 1.5) for row in range(300) for column in range(300)))
