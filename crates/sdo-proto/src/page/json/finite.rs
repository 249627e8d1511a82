//! Finds NaN and infinity in a value, which `serde_json` would write as `null` without a word.

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::{Error, Result};

pub(super) fn check(value: &(impl Serialize + ?Sized)) -> Result<()> {
    value.serialize(Walk)
}

struct Walk;

macro_rules! accept {
    ($gives:ty = $value:expr; $($method:ident($($argument:ty),*))+) => {
        $(fn $method(self, $(_: $argument),*) -> Result<$gives> { Ok($value) })+
    };
}

impl Serializer for Walk {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Walk;
    type SerializeTuple = Walk;
    type SerializeTupleStruct = Walk;
    type SerializeTupleVariant = Walk;
    type SerializeMap = Walk;
    type SerializeStruct = Walk;
    type SerializeStructVariant = Walk;

    fn serialize_f64(self, float: f64) -> Result<()> {
        if float.is_finite() {
            Ok(())
        } else {
            Err(Error::custom(format!("it holds the number {float}")))
        }
    }

    fn serialize_f32(self, float: f32) -> Result<()> {
        self.serialize_f64(float.into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        check(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        check(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        _: &str,
        value: &T,
    ) -> Result<()> {
        check(value)
    }

    accept! { () = ();
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    }

    accept! { Walk = Walk;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_struct(&str, usize) serialize_tuple_struct(&str, usize)
        serialize_tuple_variant(&str, u32, &str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }
}

macro_rules! walk_members {
    ($($kind:ident: $($method:ident($($name:ty)?))+;)+) => {$(
        impl ser::$kind for Walk {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? member: &T) -> Result<()> {
                check(member)
            })+

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    )+};
}

walk_members! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key() serialize_value();
    SerializeStruct: serialize_field(&str);
    SerializeStructVariant: serialize_field(&str);
}
