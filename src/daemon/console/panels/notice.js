// The reply to requests that have no form of their own: the header's buttons and a click on the table.

import { byId } from "../dom.js";
import { Reply } from "../forms.js";

export const notice = new Reply(byId("notice"));

byId("dismiss").addEventListener("click", () => notice.say(""));
