// A task for graphile-worker: note that this job has run.
module.exports = (payload, helpers) =>
  helpers.query("INSERT INTO done VALUES ($1)", [helpers.job.id]);
