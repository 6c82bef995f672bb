import { expect, test } from "./fixtures.ts";

test("pinchy_web_fetch follows a redirect and reads a Latin-1 page from an offset", async ({
  probe,
  brave,
  services,
  unique,
}) => {
  const heading = "<h1>Menu</h1>";
  const page = await brave.seedPage(unique, {
    body: `${heading}<p>Crème brûlée ${unique}</p>`,
    encoding: "latin1",
    headers: { "content-type": "text/html; charset=iso-8859-1" },
  });
  const moved = await brave.seedRedirect(`${unique}-moved`, page);

  const call = await probe("pinchy_web_fetch", { url: services.brave.gatewayUrl + moved, offset: heading.length });

  expect(call).toHaveDispatched();
  expect(await brave.requests({ matching: unique })).toMatchObject([{ path: moved }, { path: page }]);
  expect(call.json).toMatchObject({ url: services.brave.gatewayUrl + page, text: `<p>Crème brûlée ${unique}</p>` });
});

test("a private address is refused and gets no request", async ({ probe, intranet }) => {
  const call = await probe("pinchy_web_fetch", { url: intranet.url });

  expect(call).toHaveBeenRefused(/private address/);
  expect(await intranet.requests()).toEqual([]);
});

test("a redirect to a private address is not followed", async ({ probe, brave, intranet, services, unique }) => {
  const redirect = await brave.seedRedirect(unique, intranet.url);

  const call = await probe("pinchy_web_fetch", { url: services.brave.gatewayUrl + redirect });

  expect(call).toHaveBeenRefused(/private address/);
  expect(await brave.requests({ matching: unique })).toMatchObject([{ path: redirect }]);
  expect(await intranet.requests()).toEqual([]);
});
