"""A contract for import-linter. Its own "protected" type would need a new entry for each new package."""

from importlinter import Contract, ContractCheck, output


def is_allowed(importer, imported):
    """A name that starts with an underscore belongs to the package that holds it."""
    parts = imported.split(".")
    owners = [".".join(parts[:place]) + "." for place, part in enumerate(parts) if place and part.startswith("_")]
    return all(f"{importer}.".startswith(owner) for owner in owners)


class PrivateModules(Contract):
    def check(self, graph, verbose):
        imports = ((own, other) for own in graph.modules for other in graph.find_modules_directly_imported_by(own))
        broken = sorted(pair for pair in imports if not is_allowed(*pair))
        return ContractCheck(kept=not broken, metadata={"broken": broken})

    def render_broken_contract(self, check):
        for importer, imported in check.metadata["broken"]:
            output.print_error(f"{importer} imports {imported}; import it from that package's __init__")
