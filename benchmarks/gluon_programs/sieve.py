SMALL = [n for n in range(2, 1000) if all(n % divisor for divisor in range(2, n))]


def segment(start):
    marks = 0
    for prime in SMALL:
        at = -start % prime
        while at < 60:
            marks |= 1 << at
            at += prime
    return marks


print(len(SMALL) + sum(60 - segment(start).bit_count() for start in range(1000, 1000000, 60)))
