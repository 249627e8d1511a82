use crate::open_enum::open_enum;

open_enum! {
    /// A scraper, with the main keys of its input. It converts from GoFetch's name or Apify's, and
    /// any other name is sent as it is.
    Scraper {
        /// Takes `directUrls` or `usernames`, `maxPosts` (50; 0 is all) and `onlyPostsNewerThan`
        /// (`YYYY-MM-DD`).
        Instagram = "instagram" | "apify/instagram-scraper",
        /// Takes what [`Instagram`](Scraper::Instagram) does.
        InstagramPosts = "instagram_posts",
        /// Takes `usernames` or `directUrls`.
        InstagramProfile = "instagram_profile" | "apify/instagram-profile-scraper",
        /// Takes `handles` or `directUrls`, `maxPosts`, `maxComments` (which caps the cost),
        /// `maxCommentsPerPost`, `includeReplies`, `maxRepliesPerComment` and
        /// `onlyCommentsNewerThan`.
        InstagramComments = "instagram_comments",
        /// Takes `profiles`, `directUrls`, `hashtags` or `searchQueries`, `maxVideosPerProfile`
        /// and `onlyPostsNewerThan`.
        TikTok = "tiktok" | "clockworks/tiktok-profile-scraper",
        /// Takes what [`InstagramComments`](Scraper::InstagramComments) does.
        TikTokComments = "tiktok_comments",
        /// Takes `creators` (handles, or objects of `ref` and `handle` or `url`) and `options`.
        TikTokIdentityResolve = "tiktok_identity_resolve",
        /// Takes `channelUrls` or `directUrls`, `maxVideos` and `onlyPostsNewerThan`.
        YouTube = "youtube" | "streamers/youtube-scraper",
        /// Takes `pageUrls` or `directUrls`, `resultsLimit` (50) and `onlyPostsNewerThan`.
        Facebook = "facebook" | "apify/facebook-scraper",
        /// Takes what [`Facebook`](Scraper::Facebook) does.
        FacebookPosts = "facebook_posts" | "apify/facebook-posts-scraper",
        /// Takes `pageUrls` or `directUrls`.
        FacebookProfile = "facebook_profile" | "apify/facebook-pages-scraper",
        /// Takes `queries`, `country`, `hl` and `limit` (at most 10).
        GoogleSerp = "google_serp" | "scraperlink/google-search-results-serp-scraper" | "google-serp",
        /// Takes `creators` (up to 1,000 objects of `ref` and `platforms`) and `options`.
        ProfileProbe = "profile_probe",
        /// Withdrawn: the service refuses it.
        Reddit = "reddit" | "xmolodtsov/reddit-scraper",
        /// Withdrawn: the service refuses it.
        GoogleNews = "google_news" | "xmolodtsov/google-news-scraper",
    }
}
