import {
  type Icon,
  IconAbc,
  IconArrowsJoin,
  IconArrowsSort,
  IconArrowsSplit,
  IconBolt,
  IconBox,
  IconBroadcast,
  IconCalculator,
  IconCircleCheck,
  IconCircleDashed,
  IconClock,
  IconCode,
  IconColumns3,
  IconDatabase,
  IconEye,
  IconFileExport,
  IconFileImport,
  IconFilter,
  IconFolder,
  IconGridDots,
  IconHandStop,
  IconHelpHexagon,
  IconListSearch,
  IconMail,
  IconNotes,
  IconPlayerPlay,
  IconRoute,
  IconSitemap,
  IconStack2,
  IconSum,
  IconTable,
  IconVariable,
  IconWorld,
} from "@tabler/icons-react";

import { words } from "../shared/format";

export const FAMILIES = [
  "Input",
  "Output",
  "Fields",
  "Rows",
  "Joins",
  "Flow",
  "Databases",
  "Streams",
  "Files",
  "Scripts",
  "Other",
] as const;

export type Appearance = { icon: Icon; family: (typeof FAMILIES)[number] };

/** By a plugin's id or a kind of dataset. The first that matches counts. */
const RULES: [RegExp, Icon, Appearance["family"]][] = [
  [/^streaming table$/, IconBolt, "Streams"],
  [/^materialized view$/, IconTable, "Rows"],
  [/ ?view$/, IconEye, "Fields"],
  [/^source$/, IconFolder, "Input"],
  [/^(external )?catalog$/, IconStack2, "Input"],
  [/^special$/, IconPlayerPlay, "Output"],
  [/^success$/, IconCircleCheck, "Output"],
  [/^abort$/, IconHandStop, "Flow"],
  [/^dummy$/, IconCircleDashed, "Flow"],
  [/workflow|repeat$/, IconSitemap, "Flow"],
  [/pipeline|^(simple)?mapping|inject|^rows(from|to)result/, IconRoute, "Flow"],
  [/kafka|mqtt|debezium|beam(window|timestamp)/, IconBroadcast, "Streams"],
  [
    /table|sql|^db|_db_|ddl|jdbc|bulk|update$|^delete$|synchronize|dimension|combination|columns?_?exist/,
    IconDatabase,
    "Databases",
  ],
  [/input|getxmldata/, IconFileImport, "Input"],
  [/output|writer/, IconFileExport, "Output"],
  [/grid|rowgenerator|fake|random|systeminfo/, IconGridDots, "Input"],
  [/variable/, IconVariable, "Flow"],
  [/filter|validator/, IconFilter, "Flow"],
  [/switch|detect/, IconArrowsSplit, "Flow"],
  [/lookup|fuzzy/, IconListSearch, "Joins"],
  [/join|merge|append|streamschema/, IconArrowsJoin, "Joins"],
  [/group|analytic/, IconSum, "Rows"],
  [/sort|unique|sampl|normalis|flatten|clone|closure|torows/, IconArrowsSort, "Rows"],
  [/script|janino|shell|execprocess|^eval$/, IconCode, "Scripts"],
  [/calculator|formula|checksum|sequence|range/, IconCalculator, "Fields"],
  [/string|regex|concat|split|token/, IconAbc, "Fields"],
  [/file|folder|zip|xml_well/, IconFolder, "Files"],
  [/delay|wait|block/, IconClock, "Flow"],
  [/log$/, IconNotes, "Output"],
  [/mail/, IconMail, "Other"],
  [/http|^rest$|ping$/, IconWorld, "Other"],
  [/eval/, IconHelpHexagon, "Flow"],
  [/value|field|null|constant|coalesce|schema|code$|xml|structure/, IconColumns3, "Fields"],
];

export function appearanceOf(kind: string): Appearance {
  const [, icon = IconBox, family = "Other"] =
    RULES.find(([pattern]) => pattern.test(kind.toLowerCase())) ?? [];
  return { icon, family };
}

/** Where a plugin's id is not what Hop calls it. */
const TITLES = new Map([
  ["SPECIAL", "Start"],
  ["EVAL", "JavaScript"],
  ["ScriptValueMod", "JavaScript"],
  ["SuperScript", "Script"],
  ["Janino", "Java expression"],
  ["TypeExitExcelWriterTransform", "Excel writer"],
  ["RowGenerator", "Generate rows"],
  ["Constant", "Add constants"],
  ["Sequence", "Add sequence"],
]);

export const titleOf = (kind: string): string =>
  TITLES.get(kind) ?? words(kind.replace(/(\d|Plugin)$/, ""));
