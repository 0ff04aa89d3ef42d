struct PhoneRoutes: Flow {
    let services: Services

    var routes: [Route] { [] }
}
