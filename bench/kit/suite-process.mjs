// Runs one suite for run.mjs, and hands back its rows.
const { default: suite } = await import(process.argv[2]);
process.send(await suite(), () => process.exit(0));
