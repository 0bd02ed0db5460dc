import { NOTICES_FILE } from "./notices.mjs";

export const NODE_IMAGE = { from: "node:22-slim", command: ["node"] };

export const DENO_IMAGE = {
  from: "denoland/deno:2.8.0",
  command: ["deno", "run", "--allow-net", "--allow-read", "--allow-env", "--allow-sys"],
};

/** The user is a number, or Kubernetes could not tell that it is not root. */
export function dockerfile({ from, command }: typeof NODE_IMAGE): string {
  return `FROM ${from}
WORKDIR /app
COPY function.mjs ${NOTICES_FILE} ./
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ${JSON.stringify([...command, "function.mjs"]).replaceAll('","', '", "')}
`;
}
