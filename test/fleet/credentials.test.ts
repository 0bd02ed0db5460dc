import { createAuthority } from "../../infra/lab/authority.ts";
import { startNats, test } from "../support/mod.ts";
import { createOperator } from "./operator.ts";

test.concurrent("NATS is reached with a credentials file and a client certificate", async ({
  scene,
  workspace,
  expect,
}) => {
  const s = await scene();
  const authority = await createAuthority("bus");
  const caFile = workspace.write("ca.crt", authority.cert);
  const issue = async (name: string, hosts?: string[]) => {
    const { cert, key } = await authority.issue(`CN=${name}`, hosts);
    return { certFile: workspace.write(`${name}.crt`, cert), keyFile: workspace.write(`${name}.key`, key) };
  };
  const [server, client] = await Promise.all([issue("server", ["127.0.0.1"]), issue("site")]);
  const { settings, creds } = createOperator();
  settings.push(
    `tls { cert_file: "${server.certFile}", key_file: "${server.keyFile}", ca_file: "${caFile}", verify: true }`,
  );
  const { url } = await startNats(workspace, "operated", { settings });

  const credsFile = workspace.write("site.creds", createOperator().creds);
  s.writeConfig({ config: { nats: { url, credsFile, tls: { caFile, ...client } } } });
  const up = s.up();
  await up.says("it refused the credentials");
  workspace.write("site.creds", creds);
  await s.launch("app");
  expect(up.output()).not.toMatch(/SU[A-Z2-7]{56}/);
});

test.concurrent("a server whose certificate is for another address is refused", async ({ scene, workspace }) => {
  const s = await scene({ nodes: 0 });
  const authority = await createAuthority("bus");
  const { cert, key } = await authority.issue("CN=server", ["localhost", "192.0.2.1"]);
  const files = `cert_file: "${workspace.write("s.crt", cert)}", key_file: "${workspace.write("s.key", key)}"`;
  const { url } = await startNats(workspace, "misnamed", { settings: [`tls { ${files} }`] });
  s.writeConfig({ config: { nats: { url, tls: { caFile: workspace.write("ca.crt", authority.cert) } } } });
  await s.up().says("IP: 127.0.0.1 is not in the cert's list");
});
