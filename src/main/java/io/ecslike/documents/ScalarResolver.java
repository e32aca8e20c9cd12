package io.ecslike.documents;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Pattern;

/** Resolves the type of an unquoted scalar as kubectl does (YAML 1.1, whose scalars are a superset of JSON's). */
final class ScalarResolver {
    private static final Pattern INTEGER = Pattern.compile("[-+]?(0|[1-9][0-9_]*)");
    private static final Pattern OCTAL = Pattern.compile("0o?[0-7]+");
    private static final Pattern HEX = Pattern.compile("0x[0-9a-fA-F]+");

    /** A value with more than 3 exponent digits remains a string: arithmetic on 1e999999999 would not finish. */
    private static final Pattern DECIMAL =
            Pattern.compile("[-+]?(\\d+\\.\\d*|\\.\\d+|\\d+(?=[eE]))([eE][-+]?\\d{1,3})?");

    private ScalarResolver() {}

    static JsonNode resolveScalar(String text) {
        return switch (text) {
            case "", "~", "null", "Null", "NULL" -> NullNode.instance;
            case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON" -> BooleanNode.TRUE;
            case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF" -> BooleanNode.FALSE;
            default ->
                text.charAt(0) > '9' || text.length() > InputLimits.MAX_NUMBER_DIGITS
                        ? TextNode.valueOf(text)
                        : parseNumber(text);
        };
    }

    private static JsonNode parseNumber(String text) {
        if (INTEGER.matcher(text).matches()) {
            return createIntegerNode(new BigInteger(text.replace("_", "")));
        }
        if (OCTAL.matcher(text).matches()) {
            return createIntegerNode(new BigInteger(text.replace("o", ""), 8));
        }
        if (HEX.matcher(text).matches()) {
            return createIntegerNode(new BigInteger(text.substring(2), 16));
        }
        return DECIMAL.matcher(text).matches() ? DecimalNode.valueOf(new BigDecimal(text)) : TextNode.valueOf(text);
    }

    private static JsonNode createIntegerNode(BigInteger number) {
        if (number.bitLength() < Integer.SIZE) {
            return IntNode.valueOf(number.intValue());
        }
        return number.bitLength() < Long.SIZE ? LongNode.valueOf(number.longValue()) : BigIntegerNode.valueOf(number);
    }
}
