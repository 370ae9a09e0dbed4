from math import sqrt


def move(bodies, body):
    x, y, z, vx, vy, vz, mass = body
    for other in bodies:
        dx, dy, dz = other[0] - x, other[1] - y, other[2] - z
        squared = dx * dx + dy * dy + dz * dz + 0.01
        scale = 0.001 * other[6] / (squared * sqrt(squared))
        vx, vy, vz = vx + dx * scale, vy + dy * scale, vz + dz * scale
    return x + vx * 0.001, y + vy * 0.001, z + vz * 0.001, vx, vy, vz, mass


START = [(0.0, 0.0, 100.0), (1.0, 10.0, 0.1), (-4.0, -5.0, 0.2), (9.0, 3.3, 0.05)]
bodies = [(x, 0.0, 0.1 * x, 0.0, speed, 0.0, mass) for x, speed, mass in START]
for _ in range(40000):
    bodies = [move(bodies, body) for body in bodies]
print(int(1000.0 * sum(body[0] for body in bodies)))
