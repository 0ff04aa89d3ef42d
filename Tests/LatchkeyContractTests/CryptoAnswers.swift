import LatchkeyCore
import LatchkeyCrypto

/// Made with Python's `cryptography`, over the text "message".
enum CryptoAnswers {
    /// In the order of `CryptoContractTests.computesWhatPythonDoes`.
    static let computed = [
        "NT63UWon75LpbRoxlxLYS5AuqoKIGeU6iwmvcCgQOpl4uo/rYWHjPDYZxdpMRmal",
        "T2Dt6htSt3KO2aekne7q94oS4/yeDlBBWFBhy16IrlyB7HDrP7k3Hk5/yFWU2zZYP8OI50gbqlp0IJn2fMwfHA==",
        "8akjyL4SiW8PSxirEV4BACUhjwZAQd5yufblhDgGB1e/4eKA7YDSgQ==",
        "23jFCRRElA+WQvzlGQl+563+szj9aXCF",
        "AAECAwQFBgcICQoLKmelaKSCpxIkRJN1xGNLl22oua4nz4M=",
        "dQoQEdieu0wWR/bjlAMzsg==",
        "jMS/7Kip8vOMiyg5Lx6PSz5aX9LyC9aI",
        "E7XzTgyAA2CI+6IURTt2mdbYkG2+xBDivKTii5Pic0M=",
    ]

    static let signatures: [(scheme: SignatureScheme, key: String, signature: String)] = [
        (
            .ecdsa(.sha256),
            """
            MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEZ2IFk9JiybDYucYlT7qF1rNQAtZUbtQotMtLO10pCnWQ0r3cbnpZT4OeYJBh
            8tLLBZXpSLKgeA95GkHUqkKfgw==
            """,
            """
            MEUCIQCyCYCSbmGlDsxho7julZhZ2RuxKwiTdwCJs3JCKuAUqwIgJTCKF6GKzHVANWUN5muTIpTTkbtdXMRCqwJBD3GvCBo=
            """
        ),
        (
            .ecdsa(.sha384),
            """
            MHYwEAYHKoZIzj0CAQYFK4EEACIDYgAEJ/RRUvFwwewsHJwsjDGe4P4LoxCWkvJOkW7RvM80kzyhPwUwwj0CjGUply0ADNBN
            9UKAKTNv8XjGs132cfouL5f8ygx4rZeeM+RD2gkNZ8ycFVnKuWxYkauoFjKBglmt
            """,
            """
            MGUCMF3T4OJtBjNqCr+To8SgbcPpw7ECnuahBjSmoi+2ZVzNk1KJ0+rzJGpbIXxcX+FFEgIxAMp65lASd8IEgvkri6sNYxOP
            DAVVVQFGUffpwCRaCZvE2wh1AUrkEOjjqqYF41gbmQ==
            """
        ),
        (
            .ecdsa(.sha512),
            """
            MIGbMBAGByqGSM49AgEGBSuBBAAjA4GGAAQBqZYBXWuLCdpW2wMKZipl3s1u/GybI3YcjnQs6TEj+N7ZoTq8xkgd4MCsyO3v
            44yiVZMyY0nkXDsoEFmfBS2ArcIAyCSMY1KwUmoRQ3ip5t0fjkJ53tAC/TC+jy8NM2UuvtnTJSKpcPBJcAwBs/3UtmHBJ3XD
            PxAI5Zd6R0ST0B+U2tE=
            """,
            """
            MIGIAkIBiienkR4nQwpSgHjwCOLeEZxp06VDBXqB5hm5QgcGsSthM/xERBDhLPuqBUPV6hLvs5V8p55d29aH7uWKSbzTuDQC
            QgDwlcg51rb7i26McOlgZyPe3mmQHEOC5pcA8P12ldgGsAUiEx/wpwggU0l6OnPnBd0+Q05nXaRwbLCFEvXqVUySPg==
            """
        ),
        (
            .eddsa,
            "MCowBQYDK2VwAyEALrKroJEajeip/qohrPcmx2AWgkJsdJwZ5ZYbLuLLC2s=",
            "dFS+AhR6HT/sSFVvRWtIssxYtudqd6XLP2J2AJc353duBtLZ+HxRloc/58/wyl3SvHocdJcGU8AfdKWhNkU5DQ=="
        ),
        (
            .rsaPKCS1(.sha256),
            rsaKey,
            """
            L0cLfi4P/jHH/d55EfMsvMb+bsQd32VyYlr5STl6OSV6rs5ZWlZ3//QqVvyFfl1pDKgjnoZgTJxtXkZuW4mMXPMidzPpcV2m
            PN/uFgmVjD2Y60UFW7VbtRDxloRg2zADaFB+KL7/yUSI8+/XDSCBeHlfdrVp8WzbBHFhQOEVOez6SMhiHyXUjQyqHUf8ALnB
            skXw6WSLhE7vdZn0BckmWn33E7dDPFt3X3Pr5g2qSHPtMRbxD/YDtu1Q73H8DQU14NsEyFIHCXC1d8c6y/NhrK/tkWt+DgmL
            YcBfftm+dtwTLeWgU7cWmY1LRVDil3MqHyGSnIjWZF14dXwEf9MbqA==
            """
        ),
        (
            .rsaPSS(.sha384),
            rsaKey,
            """
            zhs8DsPstayU8nPAxS3e9J6zM5Al0UUaBZj1MIJINMF2inD12/+2h2TFGLXvysY2eb+0q0qH0992anHceJyaNIa+MHXtBH6X
            a+R3oUMy8xC25ebTJVYJPuzXv/M7PuP7IJskGH6VptJSIgnhtxyAtc25FsPosrQuZBX8vDrtXqJgYFZqex5DavSZSqIJO4zf
            tpztBka08nlD5KkVi9vI6B4nwdwO6lK1xsobwPmLqbwdF4NOMuEhC8HJL2ZIfELcpFYZzX439+MKT7fZoxIZQzjjNaLYlmVV
            BX8jFXUnJmNl7pU/ycZH5djdnWhVVaJtziIq2y7ZD7ehBDW/uBaG4g==
            """
        ),
    ]

    private static let rsaKey = """
        MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEA1gCaE/8c82tXZZMVhxbUBiQct1qQC5tw/J1ltJMM+dl75VNwloc6
        OiuiY4aZ2YvRV/7z7Wvqg2JOf2w38BMXAskVsmqamOBtGgHs6sxB4Cd9tk48fv6YPI2/G/OSbyRBLkK36nEoxtJO1gkmzHGm
        ZFgROkXcdyJ/fXRr0NLWPTbOGZG2tv6wykReti114ZIbHRSlGywAuxcRS7IRYRAkoSJJbjQBXj0tO23oHrdQdTPjR15cIzwe
        hhIPguTueV8X/QIWHuVQcefJiJsNZ9Yf//yagno5qbA0o68NMYWJbg5eFRqi8omxxt3eMW0WjtHfPpqhQfgQERn/h2yhTt/d
        BQIDAQAB
        """
}
