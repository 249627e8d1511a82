use sdo_mock::{Reply, Sandbox, Server};
use sdo_ureq::{
    ApiKind, Blocking, Client, Direct, Driver, ErrorKind, Provider, ScrapeDo, Settings,
};
use sdo_zenrows::{ZenRows, ZenRowsPage};

use crate::rig::{KEY, Rig, URL, root, scrapedo, v1, zenrows};

fn clients(rig: &Rig) -> (ScrapeDo<Blocking>, ZenRows<Blocking>) {
    let at = |path| {
        Settings::new().token(KEY).retries(0).base_url(format!("http://{}{path}", rig.address))
    };
    (
        ScrapeDo::new(Blocking::new(), at("")).unwrap(),
        ZenRows::new(Blocking::new(), at("/v1")).unwrap(),
    )
}

#[test]
fn the_engine_picks_the_service_and_the_path_does_not() {
    let sandbox = Sandbox::start().unwrap();
    for (engine, route) in
        [(scrapedo as fn(_) -> _, "scrapedo/render"), (zenrows, "zenrows/render")]
    {
        let rig = Rig::new(engine(sandbox.settings()));
        for target in
            [root(URL, "&render=true"), v1("https://shop.example/lamp", "&js_render=true")]
        {
            let answer = rig.get(&target);
            assert_eq!((answer.cost(), answer.header("sdo-route")), (5, Some(route)));
        }
    }
}

#[test]
fn what_cannot_be_translated_is_refused_in_the_callers_words() {
    let sandbox = Sandbox::start().unwrap();
    let [on_scrapedo, on_zenrows] = [scrapedo, zenrows].map(|it| Rig::new(it(sandbox.settings())));
    for (rig, target, named) in [
        (&on_scrapedo, v1(URL, "&css_extractor=%7B%7D"), "css_extractor"),
        (&on_scrapedo, v1(URL, "&js_render=true&json_response=true"), "json_response"),
        (&on_scrapedo, v1(URL, "&wait_for=h1"), "`wait_for` needs `js_render`"),
        (&on_scrapedo, v1(URL, "&js_render=maybe"), "js_render"),
        (&on_scrapedo, root(URL, "&page=2"), "page"),
        (&on_scrapedo, root(URL, "&geoCode=de&geocode=us"), "geoCode"),
        (&on_scrapedo, format!("/scrape?token={KEY}"), "/v1/"),
        (&on_zenrows, root(URL, "&disableRedirection=true"), "disableRedirection"),
        (&on_zenrows, root(URL, "&render=true&returnJSON=true"), "returnJSON"),
        (&on_zenrows, format!("/plugin/google/search?token={KEY}&q=a"), "scrapedo"),
    ] {
        let answer = rig.get(&target);
        assert!(answer.status == 400 && answer.body.contains(named), "{target}: {}", answer.body);
    }
    assert_eq!(sandbox.books().credits_spent, 0);
}

#[test]
fn a_vendors_own_parameter_goes_only_to_that_vendor() {
    let sandbox = Sandbox::start().unwrap();
    let second = ZenRows::new(Blocking::new(), sandbox.settings()).unwrap();
    let rig = Rig::new(scrapedo(sandbox.settings()).or(&second));
    assert_eq!(rig.get(&v1(URL, "&autoparse=true")).header("sdo-route"), Some("zenrows/plain"));
    assert_eq!(rig.get(&v1(URL, "&mode=auto")).header("sdo-route"), Some("scrapedo/plain"));
}

#[test]
fn each_vendors_client_understands_the_cap_the_key_and_the_plan() {
    let sandbox = Sandbox::builder().slots(7).credits(900).start().unwrap();
    let account = ScrapeDo::new(Blocking::new(), sandbox.settings()).ok();
    let rig =
        Rig::with(scrapedo(sandbox.settings()).max_credits(Some(1)), |it| it.account = account);
    let (first, second) = clients(&rig);
    assert_eq!((rig.at_start.slots, first.usage().unwrap().remaining_monthly_credits), (7, 1));
    assert_eq!(first.scrape(URL).unwrap().remaining_credits(), Some(0));
    assert_eq!(first.usage().unwrap().remaining_monthly_credits, 0);
    assert_eq!(second.scrape(URL).unwrap().cost_usd(), Some(0.0));
    for slots in [first.plan_concurrency(), second.plan_concurrency()] {
        assert_eq!(Blocking::new().run(slots).unwrap(), Some(7));
    }
    let other = "https://shop.example/lamp";
    for (error, status) in [(first.fetch(other), 401), (second.fetch(other), 402)] {
        let error = error.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Api(ApiKind::InsufficientCredits));
        assert!(
            error.status().unwrap() == status && error.to_string().contains("cap of sdo serve")
        );
    }
    let stranger = Settings::new().token("wrong").base_url(format!("http://{}", rig.address));
    let error = ScrapeDo::new(Blocking::new(), stranger).unwrap().fetch(URL).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Api(ApiKind::Auth));
}

#[test]
fn a_free_failure_is_one_for_each_vendors_client() {
    let sandbox = Sandbox::builder().fault_every(1, Reply::new(502).cost(0)).start().unwrap();
    let rig = Rig::new(scrapedo(sandbox.settings()));
    let (first, second) = clients(&rig);
    for error in [first.fetch(URL).unwrap_err(), second.fetch(URL).unwrap_err()] {
        assert_eq!((error.kind(), error.is_retryable()), (ErrorKind::Api(ApiKind::Gateway), true));
    }
}

#[test]
fn headers_fit_the_decoded_body_and_a_site_cannot_speak_for_a_service() {
    let site = Server::start(|request| match request.uri().path() {
        "/odd" => Reply::text("packed").header("Content-Encoding", "zstd"),
        _ => (Reply::html("<h1>Kettle</h1>").gzip().header("Age", 900).header("ETag", "\"a\""))
            .header("Set-Cookie", "a=1; Path=/")
            .header("Set-Cookie", "b=2")
            .header("Scrape.do-Request-Cost", 99)
            .header("Sdo-Rejected", "no")
            .header("Keep-Alive", "timeout=5"),
    });
    let direct = Direct::new(Blocking::new(), Settings::new()).unwrap();
    let (site, rig) = (site.unwrap(), Rig::new(sdo_batch::Engine::new(&direct)));
    let [live, stored] = [root, v1].map(|target| rig.get(&target(&site.url(), "")));
    for (answer, prefix, cookies) in
        [(&live, "", "scrape.do-cookies"), (&stored, "zr-", "zr-cookies")]
    {
        assert_eq!((answer.cost(), &*answer.body), (0, "<h1>Kettle</h1>"));
        assert_eq!(answer.header(cookies), Some("a=1; b=2"));
        assert_eq!(answer.header(&format!("{prefix}etag")), Some("\"a\""));
        for absent in ["content-encoding", "keep-alive", "set-cookie", "sdo-rejected"] {
            assert_eq!(answer.header(absent), None, "{absent}");
        }
    }
    assert_eq!(live.header("age"), None);
    assert_eq!(rig.get(&root(&(site.url() + "/odd"), "")).header("content-encoding"), Some("zstd"));
}
