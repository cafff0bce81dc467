"""Print each check as it is made, and remember whether any failed."""


class Report:
    def __init__(self) -> None:
        self.checks = 0
        self.failures = 0

    def check(self, claim: str, passed: bool) -> None:
        self.checks += 1
        self.failures += not passed
        print(f"  {'ok' if passed else 'FAIL':<4}  {claim}", flush=True)

    def equal(self, claim: str, found: object, expected: object) -> None:
        self.check(claim, found == expected)
        if found != expected:
            print(f"          expected {expected}\n          found    {found}")

    def summary(self) -> str:
        if self.failures:
            return f"{self.failures} of {self.checks} checks failed."
        return f"All {self.checks} checks passed."
