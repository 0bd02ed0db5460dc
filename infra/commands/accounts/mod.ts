// The NATS accounts that keep sites which distrust each other apart.
export { accountsOf } from "./accounts.ts";
export { passwordVariable, serverConfig } from "./server-config.ts";
