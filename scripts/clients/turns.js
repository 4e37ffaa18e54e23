// What the two job queues share: the turns that Figures/Applications.pm asks for.
const { createHash } = require("node:crypto");
const { createInterface } = require("node:readline");

const LANES = 8;
let added = 0;

// Call "add" with the payloads of this many new jobs, several at a time.
async function addJobs(count, add) {
  const last = added + count;
  const lane = async () => {
    while (added < last) {
      const n = ++added;
      await add({ n, to: `reader${n % 977}@example.org`, subject: `Order ${n}` });
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
}

function digest(values) {
  const lines = values.map((value) => JSON.stringify(value)).sort();
  return createHash("md5").update(lines.join("\n")).digest("hex");
}

// "run" returns the payloads of the jobs that it ran, and "stored" some rows.
async function takeTurns(run, stored) {
  for await (const line of createInterface({ input: process.stdin })) {
    if (line === "stored") {
      console.log(digest(await stored()));
      continue;
    }
    const [before, count] = [added, Number(line)];
    const payloads = await run(count);
    const numbers = payloads.map(({ n }) => n).sort((a, b) => a - b);
    if (numbers.length !== count || numbers.some((n, i) => n !== before + i + 1))
      throw new Error(`jobs ${before + 1} to ${added} ran as ${numbers}`);
    console.log(digest(payloads));
  }
  process.exit(0);
}

module.exports = { LANES, addJobs, takeTurns };
