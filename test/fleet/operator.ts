import { nkeys } from "nats";

interface KeyPair {
  getPublicKey(): string;
  getSeed(): Uint8Array;
  sign(input: Uint8Array): Uint8Array;
}

const UNLIMITED = { subs: -1, data: -1, payload: -1 };

function jwt(issuer: KeyPair, subject: KeyPair, nats: object): string {
  const claims = { iat: 1, iss: issuer.getPublicKey(), sub: subject.getPublicKey(), nats: { ...nats, version: 2 } };
  const signed = [{ typ: "JWT", alg: "ed25519-nkey" }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}

/** What `nsc` would make: a server's settings for an operator with one JetStream account, and a user's file. */
export function createOperator(): { settings: string[]; creds: string } {
  const operator = nkeys.createOperator();
  const system = nkeys.createAccount();
  const account = nkeys.createAccount();
  const user = nkeys.createUser();
  const limits = { ...UNLIMITED, conn: -1, imports: -1, exports: -1 };
  const jetStream = { mem_storage: -1, disk_storage: -1, streams: -1, consumer: -1 };
  const accounts = {
    [system.getPublicKey()]: jwt(operator, system, { type: "account", limits }),
    [account.getPublicKey()]: jwt(operator, account, { type: "account", limits: { ...limits, ...jetStream } }),
  };
  const section = (title: string, text: string) => `-----BEGIN ${title}-----\n${text}\n------END ${title}------\n`;
  return {
    settings: [
      `operator: "${jwt(operator, operator, { type: "operator" })}"`,
      `system_account: ${system.getPublicKey()}`,
      "resolver: MEMORY",
      `resolver_preload: ${JSON.stringify(accounts)}`,
    ],
    creds:
      section("NATS USER JWT", jwt(account, user, { type: "user", ...UNLIMITED })) +
      section("USER NKEY SEED", Buffer.from(user.getSeed()).toString()),
  };
}
