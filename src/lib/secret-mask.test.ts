import { expect, test } from "vitest";
import { createSecretMask } from "./secret-mask.ts";

const SECRET = "k3y/with space+more=";

function hide(text) {
  const mask = createSecretMask();
  mask.add(SECRET);
  return mask.hide(text);
}

test.each([
  "k3y%2Fwith%20space%2Bmore%3D",
  "k3y%2fwith%20space%2bmore%3d",
  "k3y%2Fwith+space%2Bmore%3D",
  "k3y/with%20space%2Bmore%3D",
])("a secret is hidden in a URL as %s", (spelling) => {
  expect(hide(`?key=${spelling}&page=2`)).toBe("?key=[hidden]&page=2");
});

test.each(["bo", "ana", "cleo"])("a secret is hidden in the Basic header of %s", (user) => {
  expect(hide(`Basic ${btoa(`${user}:${SECRET}`)}`)).toMatch(/^Basic \w{4,7}\[hidden\][\w=]{0,3}$/);
});
