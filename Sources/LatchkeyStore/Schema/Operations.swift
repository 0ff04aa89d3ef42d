extension Migrations {
    static func operations(_ dialect: Dialect) -> [SQL] { [] }
}
