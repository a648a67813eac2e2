// The importer, on its own page.
import { byId } from "./common.js";
import { saySaved } from "./forms.js";
import { importer } from "./importer.js";

saySaved();
await importer(byId("importer"), "Choose spreadsheets");
