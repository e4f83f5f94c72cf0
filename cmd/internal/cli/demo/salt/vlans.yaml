office: 10
servers: 20
