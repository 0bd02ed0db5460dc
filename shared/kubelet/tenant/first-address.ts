import { lookup } from "node:dns/promises";

/** Replicas must all choose the same one, in whatever order DNS answers. */
export async function firstAddressOf(name: string): Promise<string> {
  const answers = await lookup(name, { all: true });
  answers.sort((one, other) => one.family - other.family || one.address.localeCompare(other.address));
  return answers[0]?.address as string;
}
