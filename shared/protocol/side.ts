export type Side = "tenant" | "host";

export function otherSide(side: Side): Side {
  return side === "tenant" ? "host" : "tenant";
}

export const SIDES: Side[] = ["tenant", "host"];
