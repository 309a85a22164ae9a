from reviewapp.jobs import leases
from reviewapp.jobs.broker import RUN_JOB, TIME_LIMIT_S, app


@app.task(name=RUN_JOB, time_limit=TIME_LIMIT_S)
def run_job(job_id: int) -> None:
    leases.run(job_id)
