from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside a function, and those for type checking alone, count too."""
    graph = grimp.build_graph("agent", "fhir_adapters", "model", "trialsieve", "workers", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert imports["agent.cli.app"]
    TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle
