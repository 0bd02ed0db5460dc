import { styleText } from "node:util";
import { printable } from "../../up/printable.ts";

export type Style = "bold" | "gray" | "green" | "yellow" | "red" | "cyan";
export type Cell = string | [Style | undefined, string];

/** Makes text safe for the terminal, and colours it if standard output is one. */
export function paint(style: Style | undefined, text: string): string {
  const safe = printable(text);
  return style && process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, safe) : safe;
}

/** Rows in aligned columns, below a heading if one is given. With no rows there is no heading either. */
export function table(rows: Cell[][], heading?: string[]): string[] {
  const all = heading && rows.length > 0 ? [heading.map((title): Cell => ["bold", title]), ...rows] : rows;
  const widths: number[] = [];
  for (const cells of all) {
    for (const [at, cell] of cells.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  }
  return all.map((cells) => row(cells, widths));
}

/** One row, for a table that is printed as it comes. */
export function row(cells: Cell[], widths: number[]): string {
  const padded = (cell: Cell, at: number): string =>
    paint(...styled(cell)) + " ".repeat(Math.max(0, (widths[at] ?? 0) - widthOf(cell)));
  return cells.map(padded).join("  ").trimEnd();
}

/** The blocks that have anything in them, with an empty line between. */
export function paragraphs(...blocks: string[][]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, at) => (at > 0 ? ["", ...block] : block));
}

export function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function styled(cell: Cell): [Style | undefined, string] {
  return typeof cell === "string" ? [undefined, cell] : cell;
}

function widthOf(cell: Cell): number {
  return printable(styled(cell)[1]).length;
}
