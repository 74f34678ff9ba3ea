"""What a run prints: the cause of each failed job and, for `lexdiff run`, progress and results."""

import logging
import re
import sys
from pathlib import Path
from typing import Any

from lexdiff.progress import Bar, create_progress_bar, logger

CONCISE_VARIABLE = "LEXDIFF_CONCISE"  # if set, Snakemake's log and the jobs' output are not shown
STEP_MARKER = "LEXDIFF_JOB_SCRIPT"  # in the command of each of lexdiff's own jobs
GENERIC_FAILURE = re.compile("At least one job did not complete|Exiting because a job execution")
INTERRUPTION_MESSAGES = ("Terminating processes on user", "Will exit after finishing currently")
RHO_TABLES = ("table1", "table2", "controls")
MAX_LOG_LINES, MAX_PRINTED_TABLES = 15, 2


def _read_log(path: str) -> list[str]:
    return Path(path).read_text("utf-8", "replace").splitlines() if Path(path).is_file() else []


def describe_failure(rule: str, log_path: str, executor_message: str | None) -> str:
    """Return the error in the log of a failed job of `rule`, or else the log's last lines.

    A cluster's `executor_message` explains a job that was refused, or that timed out.
    """
    lines = _read_log(log_path)
    starts = (index for index, line in enumerate(lines) if line.startswith("error: "))
    if (start := next(starts, None)) is None:
        hint = executor_message or "The job stopped with no message. It may have run out of memory."
        lines = lines[-MAX_LOG_LINES:] + ([] if "Traceback" in "".join(lines) else [hint])
    return "\n".join([f"The rule {rule} failed. Its log is {log_path}.", *lines[start:]])


def align_markdown(text: str) -> str:
    """Return the Markdown table `text` as aligned plain text."""
    header, alignments, *body = (line[2:-2].split(" | ") for line in text.splitlines())
    rows = [[re.sub(r"\*\*|\\(.)", r"\1", cell) for cell in row] for row in (header, *body)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = (
        f"{{:{'<' if a == ':--' else '>'}{w}}}" for a, w in zip(alignments, widths, strict=True)
    )
    row_format = "  ".join(formats)
    return "\n".join(row_format.format(*row).rstrip() for row in rows)


class RunMonitor(logging.Filter):
    """A filter for the log of Snakemake's `workflow`. With `is_concise`, it replaces that log."""

    def __init__(self, workflow: Any, is_concise: bool) -> None:
        super().__init__()
        self.workflow, self.is_concise = workflow, is_concise
        self.is_running = False  # stays False for options that only list or draw, such as --dag
        self.has_errors = self.is_interrupted = False
        self.failures: dict[int, str] = {}  # by job id; a retry may remove one
        self.warnings: set[str] = set()
        self.jobs: dict[int, Any] = {}
        self.bar: Bar | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        """Update the state from `record`, and return whether Snakemake should print it."""
        fields = vars(record)
        event, message = fields.get("event"), str(record.msg)
        self.is_running |= event == "workflow_started"
        self.is_interrupted |= message.startswith(INTERRUPTION_MESSAGES)
        if event == "job_finished":
            self.failures.pop(fields["job_id"], None)
        if event == "job_error" and STEP_MARKER in (fields["shellcmd"] or ""):
            fields["shellcmd"] = None  # a long JSON string
            self.failures[fields["jobid"]] = describe_failure(
                fields["rule_name"], fields["log"][0], fields["rule_msg"]
            )
            return not self.is_concise
        if event == "error" and STEP_MARKER in message:
            return False
        self.has_errors |= event == "error"
        if not (self.is_concise and self.is_running):
            return True
        if event == "run_info":
            self._start_progress()
        elif event == "job_finished" and (job := self.jobs.pop(fields["job_id"], None)):
            self._finish_job(job)
        is_repeated = self.failures and GENERIC_FAILURE.search(message)
        return record.levelno >= logging.WARNING and not is_repeated

    def _start_progress(self) -> None:
        self.jobs = {job.jobid: job for job in self.workflow.dag.needrun_jobs()}
        logger.info(f"Running {len(self.jobs)} jobs. `--verbose` shows Snakemake's log.")
        total = sum(job.resources.get("expected_s", 1) for job in self.jobs.values())
        self.bar = create_progress_bar("", total, "")
        self.bar.bar_format = "{percentage:.0f}% done, {desc}, roughly {remaining} left"

    def _finish_job(self, job: Any) -> None:
        assert self.bar is not None
        for line in (line for path in job.log for line in _read_log(path)):
            if line.startswith("warning: ") and line not in self.warnings:
                self.warnings.add(line)
                self.bar.write(line, file=sys.stderr)
        self.bar.set_description_str(f"{len(self.jobs)} jobs remaining", refresh=False)
        self.bar.update(job.resources.get("expected_s", 1))

    def print_outcome(self) -> None:
        """Print the causes of the failures or, if concise, the requested tables and their paths."""
        if self.bar is not None:
            self.bar.close()
        if self.is_interrupted:  # which also fails the running jobs
            logger.info("Interrupted. The same command resumes the run.")
            return
        for failure in self.failures.values():
            logger.error(failure)
        dag = self.workflow.dag if self.is_concise and self.is_running else None
        if dag is None or self.failures or self.has_errors or any(dag.needrun_jobs()):
            return
        jobs = sorted(dag.targetjobs, key=lambda job: (job.name, *job.output))
        paths = [Path(path) for job in jobs for path in job.output[:1] or job.input]
        paths = [path for path in paths if path.exists() and path.parts[0] != ".snakemake"]
        tables = [p for p in paths if p.suffix == ".csv" and p.with_suffix(".cells.csv").exists()]
        for table in tables if len(tables) <= MAX_PRINTED_TABLES else tables[:1]:
            title = table.stem + (": Spearman's rho" if table.stem in RHO_TABLES else "")
            print(f"\n{title}\n{align_markdown(table.with_suffix('.md').read_text('utf-8'))}\n")
        for path in paths:
            print(f"{path} (also .md and .tex)" if path in tables else path)
