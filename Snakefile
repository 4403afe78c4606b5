"""Reproduce both papers. See docs/pipeline.md.

    snakemake                        recompute every table and figure, and check them against results/reference/
    snakemake figures                redraw from the tables as they stand
    snakemake --config scale=smoke   or scale=full; both write under outputs/
    snakemake --config models=DIR    your own data; also photos=DIR, or train=FILE test=FILE
"""

from perturbmax import PerturbMaxError
from perturbmax.pipeline import Workflow, mark_alive

mark_alive()
try:
    flow = Workflow(workflow.basedir, config)
except PerturbMaxError as error:
    raise WorkflowError(str(error)) from None

STEP = flow.step
TABLE = flow.results + "/{experiment}.csv"
FIGURES = [flow.figures + "/{experiment}.png", flow.figures + "/{experiment}.pdf"]
VERIFIED = flow.work + "/{experiment}.verified"
LOGS = flow.work + "/logs"
LIGHT = {"mem_mb": 1500, "runtime": 10}  # minutes


wildcard_constraints:
    experiment="|".join(flow.experiments),
    shard=r"\d+",


localrules: all, figures


rule all:
    input:
        # Only the default run has reference values.
        tables=expand(VERIFIED if flow.results == "results" else TABLE, experiment=flow.checked),
        figures=expand(FIGURES, experiment=flow.experiments),


rule shard:
    output: flow.work + "/{experiment}/{shard}.json"
    log: LOGS + "/{experiment}-{shard}.log"
    # An experiment that takes timings has the machine to itself.
    threads: lambda wildcards: workflow.cores if flow.is_timed(wildcards) else 1
    params:
        settings=flow.settings,
        shards=flow.shard_count,
        sources=flow.experiment_sources,
    resources: mem_mb=4500, runtime=240 if config.get("scale") == "full" else 30
    shell: "{STEP} shard {params.settings:q} {wildcards.shard} {params.shards} {output:q} 2> {log:q}"


# update() stops Snakemake from deleting a committed file before the job that replaces it has succeeded.
rule table:
    input: flow.shards
    output:
        table=update(TABLE),
        record=update(flow.results + "/{experiment}.json"),
    log: LOGS + "/{experiment}-table.log"
    params: settings=flow.settings
    resources: **LIGHT
    shell: "{STEP} table {params.settings:q} {output.table:q} {input:q} 2> {log:q}"


rule figure:
    input: TABLE
    output: [update(path) for path in FIGURES]
    log: LOGS + "/{experiment}-figure.log"
    params: sources=flow.figure_sources
    resources: **LIGHT
    shell: "{STEP} figures {flow.figures:q} {input:q} 2> {log:q}"


rule claims:
    input: expand(TABLE, experiment=flow.experiments)
    output:
        table=update(flow.results + "/claims.csv"),
        record=update(flow.results + "/claims.json"),
    log: LOGS + "/claims.log"
    params: sources=flow.claim_sources
    resources: **LIGHT
    shell: "{STEP} claims {output.table:q} {input:q} 2> {log:q}"


# Asking for the shards, which git ignores, is what makes a fresh clone recompute its committed tables.
rule verify:
    input:
        table=TABLE,
        shards=lambda wildcards: [] if wildcards.experiment == "claims" else flow.shards(wildcards),
    output: VERIFIED
    log: LOGS + "/{experiment}-verify.log"
    params: reference=flow.reference
    wildcard_constraints: experiment="|".join(flow.checked)
    resources: **LIGHT
    shell: "{STEP} verify {input.table:q} results/reference/{wildcards.experiment}.csv {output:q} 2> {log:q} && cat {output:q}"


# The tables are params, not inputs, so that no experiment runs.
rule figures:
    params: tables=expand(TABLE, experiment=flow.experiments)
    shell: "{STEP} figures {flow.figures:q} {params.tables:q}"
