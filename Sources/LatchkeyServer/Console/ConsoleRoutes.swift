struct ConsoleRoutes: Flow {
    let services: Services

    var routes: [Route] { [] }
}
