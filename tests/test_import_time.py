import subprocess
import sys


def test_importing_the_package_loads_no_heavy_library():
    heavy_libraries = {"scipy", "pandas", "networkx", "matplotlib", "sklearn", "requests", "torch_geometric"}
    code = f"import sys, gnnlab; print(sorted({heavy_libraries} & set(sys.modules)))"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert process.stdout.strip() == "[]"
