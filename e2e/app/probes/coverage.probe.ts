import { checkCoverage, test } from "dispatch-probe/playwright";

test("every registered tool was dispatched", checkCoverage);
