exports_files([
    "client_checks.sh",
    "scenario_lib.sh",
])
