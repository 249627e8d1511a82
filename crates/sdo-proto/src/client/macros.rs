//! Boilerplate that every service's options share.

/// Chained setters, each named for its field. The groups come in this order, and each is optional.
#[doc(hidden)]
#[macro_export]
macro_rules! setters {
    (
        $(flags: $($flag:ident),+;)?
        $(text: $($text:ident),+;)?
        $(some_text: $($some_text:ident),+;)?
        $(some: $($some:ident($some_type:ty)),+;)?
        $(plain: $($plain:ident($plain_type:ty)),+;)?
    ) => {
        $($(
            #[doc = concat!("Turns [`", stringify!($flag), "`](#structfield.", stringify!($flag), ") on.")]
            pub fn $flag(mut self) -> Self {
                self.$flag = true;
                self
            }
        )+)?
        $($($crate::setters!(@one $text, impl Into<String>, |value| value.into());)+)?
        $($($crate::setters!(@one $some_text, impl Into<String>, |value| Some(value.into()));)+)?
        $($($crate::setters!(@one $some, $some_type, |value| Some(value));)+)?
        $($($crate::setters!(@one $plain, $plain_type, |value| value);)+)?
    };
    (@one $field:ident, $type:ty, |$value:ident| $stored:expr) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        pub fn $field(mut self, $value: $type) -> Self {
            self.$field = $stored;
            self
        }
    };
}

/// An enum of fixed words, which parses in any ASCII case. `$option` names it in errors.
#[doc(hidden)]
#[macro_export]
macro_rules! string_enum {
    ($(#[$meta:meta])* $name:ident, $option:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* #[doc = concat!("\n\nSent as `", $word, "`.")] $variant,)+
        }

        impl $name {
            /// The word that is sent.
            pub fn as_str(self) -> &'static str {
                match self {
                    $($name::$variant => $word,)+
                }
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(word: &str) -> $crate::Result<Self> {
                let known = [$($name::$variant),+];
                known.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(word)).ok_or_else(|| {
                    let known = known.map($name::as_str).join(", ");
                    $crate::Error::invalid(format!("`{}` is one of {known}, not {word:?}", $option))
                })
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl ::serde::Serialize for $name {
            fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> ::std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }

        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D: ::serde::Deserializer<'de>>(deserializer: D) -> ::std::result::Result<Self, D::Error> {
                <String as ::serde::Deserialize>::deserialize(deserializer)?.parse().map_err(::serde::de::Error::custom)
            }
        }
    };
}

/// Lets a URL, or a reference to options, stand wherever options are expected.
#[doc(hidden)]
#[macro_export]
macro_rules! options_from_url {
    ($options:ident) => {
        $crate::options_from_url!($options: &str, String, &String, &&str, ::std::borrow::Cow<'_, str>,
            $crate::Url, &$crate::Url, $crate::http::Uri, &$crate::http::Uri);

        impl From<&$options> for $options {
            fn from(options: &$options) -> Self {
                options.clone()
            }
        }
    };
    ($options:ident: $($url:ty),+) => {$(
        impl From<$url> for $options {
            fn from(url: $url) -> Self {
                $options::new(url.to_string())
            }
        }
    )+};
}
