import * as z from "zod";
import type { NatsConfig } from "../config.ts";
import { attempt, byteSize, integer, parsed, pathFrom } from "./scalars.ts";

/** NATS's own tools take several servers in one string, with commas between them. */
const servers = parsed((urls) => urls.split(/,\s*(?=\w+:\/\/)|,(?![^,]*@)/).map((url) => parseServer(url.trim())));

export function natsSchema(folder: string): z.ZodType<NatsConfig> {
  const path = pathFrom(folder);
  const tls = z
    .strictObject({
      caFile: path.optional().describe("The authority that signed the servers' certificates."),
      certFile: path.optional().describe("This site's client certificate."),
      keyFile: path.optional().describe("The key of that certificate."),
    })
    .refine(({ certFile, keyFile }) => !certFile === !keyFile, "certFile and keyFile go together");

  return z
    .strictObject({
      url: z
        .union([servers, z.array(servers).min(1)])
        .optional()
        .describe("A server, or a list of them. It may carry a user and password. Default: an embedded server."),
      credsFile: path.optional().describe("A NATS credentials file."),
      tls: tls.optional().describe("Connects over TLS."),
      replicas: integer(1, 5).optional().describe("How many servers keep each stream."),
      stateMaxBytes: byteSize
        .optional()
        .describe("A fixed size for each state stream, such as 64Mi. Default: a share of the memory that is free."),
    })
    .transform(
      attempt(({ url, ...rest }) => {
        if (!url && (rest.credsFile || rest.tls)) throw new Error("credsFile and tls need a url");
        return { urls: url?.flat() ?? [], ...rest };
      }),
    );
}

/** The message leaves the URL out, since it may hold a password. */
function parseServer(server: string): string {
  const url = server.includes("://") ? server : `nats://${server}`;
  if (/^(nats|tls):\/\/[^\s/?#]+\/?$/.test(url) && URL.canParse(url)) return url;
  throw new Error(
    'expected nats://HOST[:PORT] or tls://HOST[:PORT]; in a password, percent-encode "/", "?", "#" and spaces',
  );
}
