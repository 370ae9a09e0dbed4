class Candidates:
    def __init__(self, home: str) -> None:
        self.home = home

    def is_numeric(self, variable: object) -> bool:
        return False
