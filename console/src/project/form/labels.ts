import { words } from "../../shared/format";

/** Many of Hop's tags run their words together. One that is made of these alone is parted. */
const VOCABULARY =
  `add address allow append attribute auto binary boolean capture card case checksum
  clone column comments compare compression condition connection count create creation date default
  delimiter destination directory do embedded empty end error exclude exists fail fast field fields
  file filter flag folder folders from group groups header host id if ignore images in include
  insensitive is key left length level limit line log lookup main mask match max message min move moved
  name names no not nr null num number object only out output overwrite parent path previous process
  rate read replace reset resolve result right row rows schema secure separator set sheet size source
  split sql start stream sub success system table target time to type url user value values var variable
  when wildcard zip every`
    .split(/\s+/)
    .sort((a, b) => b.length - a.length);

function parted(run: string): string[] | undefined {
  if (run === "") return [];
  for (const word of VOCABULARY.filter((own) => run.startsWith(own))) {
    const rest = parted(run.slice(word.length));
    if (rest) return [word, ...rest];
  }
  return undefined;
}

export const labelOf = (path: string): string =>
  words(
    words(path)
      .toLowerCase()
      .split(" ")
      .flatMap((run) => parted(run) ?? run)
      .join(" "),
  );
