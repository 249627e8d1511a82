//! The fixed words of the options.

sdo_proto::string_enum! {
    /// Lets the service pick the setup.
    Mode, "mode" { Auto = "auto", }
}

sdo_proto::string_enum! {
    /// A kind of request that the browser can skip.
    Resource, "block_resources" {
        EventSource = "eventsource",
        Fetch = "fetch",
        Font = "font",
        Image = "image",
        Manifest = "manifest",
        Media = "media",
        Other = "other",
        Script = "script",
        Stylesheet = "stylesheet",
        TextTrack = "texttrack",
        WebSocket = "websocket",
        Xhr = "xhr",
    }
}

sdo_proto::string_enum! {
    /// A screenshot's file format.
    ScreenshotFormat, "screenshot_format" { Png = "png", Jpeg = "jpeg", }
}

sdo_proto::string_enum! {
    /// What the page is converted to.
    ResponseType, "response_type" { Markdown = "markdown", PlainText = "plaintext", Pdf = "pdf", }
}

sdo_proto::string_enum! {
    /// The kind of structured extraction.
    Extract, "extract" { Auto = "auto", Native = "native", Standard = "standard", }
}

sdo_proto::string_enum! {
    /// A kind of item that the service can pick out of a page.
    Output, "outputs" {
        Emails = "emails",
        PhoneNumbers = "phone_numbers",
        Headings = "headings",
        Images = "images",
        Audios = "audios",
        Videos = "videos",
        Links = "links",
        Tables = "tables",
        Menus = "menus",
        Hashtags = "hashtags",
        Metadata = "metadata",
        Favicon = "favicon",
        All = "*",
    }
}
