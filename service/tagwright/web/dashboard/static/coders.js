// A second coder's workbook, out and in.
import { byId } from "./common.js";
import "./downloads.js";
import { saySaved } from "./forms.js";
import { importer } from "./importer.js";

saySaved();
// Their answers are not listed, since the lead may have yet to code those papers.
await importer(byId("importer"), "Choose the filled workbook", { listsValues: false });
