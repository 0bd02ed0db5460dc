import * as z from "zod";
import { isAmong, isDnsSubdomain, PERSISTENT_VOLUME, STORAGE_CLASS, VOLUME_CLAIM } from "../../k8s/mod.ts";
import type { LinkConfig, StoragePolicy } from "../../policy/mod.ts";
import { parsed, section } from "./scalars.ts";

const className = parsed((name) => {
  if (isDnsSubdomain(name)) return name;
  throw new Error("expected the name of a StorageClass: lower-case letters, digits, dots and hyphens");
});

export const storageSchema: z.ZodType<StoragePolicy | undefined> = section(
  z.strictObject({
    classes: z.array(className).optional().describe("The host's classes that it lends. Default: its default class."),
    standFor: z
      .record(className, className)
      .optional()
      .describe("Classes of the tenant's own, each with the host's class that serves it on mirrors."),
  }),
);

/** A copy of one of these beside podferry's own would get a second volume, or take the place of a class. */
export function checkStorageIsNotSynced<Link extends Pick<LinkConfig, "storage" | "sync">>(link: Link): Link {
  const rival =
    link.storage && link.sync?.find((each) => isAmong([VOLUME_CLAIM, PERSISTENT_VOLUME, STORAGE_CLASS], each));
  if (rival) throw new Error(`storage carries ${rival.kind} objects by rules of its own: take that kind out of sync`);
  return link;
}
