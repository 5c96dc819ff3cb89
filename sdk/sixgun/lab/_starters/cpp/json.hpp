// Just enough JSON to read Sixgun's messages, which are always well formed.
#pragma once

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

struct Json {
    bool present = false;  // False for a field that is not there.
    double number = 0;     // A number, or 1 for true.
    std::string text;
    std::vector<std::string> keys;  // An object's, in the order of `items`.
    std::vector<Json> items;        // An array's or an object's values.

    const Json& operator[](const std::string& key) const {
        static const Json missing;
        for (size_t i = 0; i < keys.size(); i++)
            if (keys[i] == key) return items[i];
        return missing;
    }
    int integer() const { return static_cast<int>(number); }

    // Reads the value at `at`, and moves `at` past it.
    static Json read(const char*& at) {
        Json value;
        value.present = true;
        skip(at);
        if (*at == '{' || *at == '[') {
            const bool object = *at++ == '{';
            for (skip(at); *at && *at != '}' && *at != ']'; skip(at)) {
                if (object) value.keys.push_back(read(at).text);
                value.items.push_back(read(at));
            }
            if (*at) at++;
        } else if (*at == '"') {
            for (at++; *at && *at != '"'; at++) {
                if (*at == '\\') unescape(++at, value.text);
                else value.text += *at;
            }
            if (*at) at++;
        } else {
            value.number = *at == 't' ? 1 : std::strtod(at, nullptr);
            at += std::strcspn(at, ",]} ");
        }
        return value;
    }

    static std::string quote(const std::string& text) {
        std::string out = "\"";
        for (const char c : text) {
            if (c == '"' || c == '\\') out += {'\\', c};
            else if (c == '\n') out += "\\n";
            else out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
        }
        return out + '"';
    }

private:
    static void skip(const char*& at) { at += std::strspn(at, " ,:"); }

    static int hex(const char*& at) {
        const std::string digits(at + 1, 4);
        at += 4;
        return std::stoi(digits, nullptr, 16);
    }

    static void unescape(const char*& at, std::string& text) {
        const char* const letters = "bfnrt";
        if (const char* found = std::strchr(letters, *at)) {
            text += "\b\f\n\r\t"[found - letters];
        } else if (*at == 'u') {
            int code = hex(at);
            if (code >> 10 == 0x36) code = 0x10000 + (code & 0x3FF) * 0x400 + (hex(at += 2) & 0x3FF);
            const int more = (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);  // As UTF-8.
            text += static_cast<char>((more ? 0xFF80 >> more : 0) | code >> 6 * more);
            for (int i = more - 1; i >= 0; i--) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
        } else {
            text += *at;
        }
    }
};
