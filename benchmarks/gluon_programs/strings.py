def score(n):
    line = ("  item " + str(n) + ": " + str(n * n) + " ").strip()
    return sum(letter.isdigit() for letter in line[line.find(": ") :]) + line.endswith("6")


print(sum(score(n) for n in range(1, 100001)))
