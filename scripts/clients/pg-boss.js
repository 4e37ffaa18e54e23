// Jobs through pg-boss: each is sent, fetched and completed, with default options.
const PgBoss = require("pg-boss");
const { addJobs, takeTurns } = require("./turns.js");

const boss = new PgBoss({});

// pg-boss keeps finished jobs for twelve hours, so a queue in use is not empty.
async function setUp() {
  await boss.createQueue("mail");
  for (let batch = 0; batch < 20; batch++) {
    await boss.insert(Array.from({ length: 1000 }, () => ({ name: "mail", data: { batch } })));
    const jobs = await boss.fetch("mail", { batchSize: 1000 });
    await boss.complete("mail", jobs.map((job) => job.id));
  }
}

// A fetch can lose a race for the last job, and it also hides errors.
async function fetchJob() {
  for (let tries = 0; tries < 1000; tries++) {
    const [job] = await boss.fetch("mail");
    if (job) return job;
  }
  throw new Error("a job that was sent cannot be fetched");
}

// boss.work() makes the same calls, but at most twice a second.
async function run(count) {
  const payloads = [];
  await addJobs(count, async (payload) => {
    await boss.send("mail", payload);
    const job = await fetchJob();
    await boss.complete("mail", job.id, { sent: job.data.to });
    payloads.push(job.data);
  });
  return payloads;
}

async function stored() {
  const sql = "SELECT state, retry_count, data, output FROM pgboss.job WHERE name = 'mail'";
  return (await boss.getDb().executeSql(sql)).rows;
}

boss.start().then(async () => {
  if (process.argv[2] === "setup") await setUp();
  await takeTurns(run, stored);
});
