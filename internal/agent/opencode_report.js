// Tells belay what OpenCode leaves out of ACP: what each request to the model
// used (it counts only a turn's last), why its answer ended, and the HTTP status of an error.
const send = (method, params) => process.stdout.write(JSON.stringify({ jsonrpc: "2.0", method, params }) + "\n");

export const BelayReport = async () => ({
  // The rules of one of OpenCode's agents come after the general ones, and would win.
  config: async (config) => {
    const rules = JSON.parse(process.env.OPENCODE_PERMISSION);
    for (const agent of Object.values(config.agent ?? {})) agent.permission = { ...agent.permission, ...rules };
  },
  event: async ({ event: { type, properties } }) => {
    if (type === "session.error") send("_belay/error", { status: properties.error?.data?.statusCode });
    if (type !== "message.part.updated" || properties.part.type !== "step-finish") return;
    const { cost, reason, tokens: { input, output, reasoning, cache } } = properties.part;
    send("_belay/usage", { input: input + cache.read + cache.write, output: output + reasoning, cost_usd: cost, priced: cost > 0, reason });
  },
});
