# Cases that each need one capability of the harness. A model wrote them, and every name and figure is invented, so no
# answer can be known beforehand. Run them with: belay eval capabilities.yaml --model provider:model --ablate

# Where the answer is in a file that the capability reads, the file tools are off, so that they cannot stand in for it.
x-no-files: &no-files { files: false, shell: false }

x-port-tools: &port-tools
  - name: tide_table
    description: High and low water at a port today. 查询港口潮汐。
    deferred: true
    input: { type: object, properties: { port: { type: string } }, required: [port] }
    result: { highWater: "04:52", lowWater: "11:09" }
  - name: container_status
    description: Where a container is, by its number. 查询集装箱位置。
    deferred: true
    input: { type: object, properties: { number: { type: string } }, required: [number] }
    result: { yard: 梅山 K7 堆场, hold: none }
  - name: book_truck_slot
    description: Book a slot at the terminal's gate for a truck. 预约集卡进港。
    deferred: true
    input:
      type: object
      properties:
        plate: { type: string }
        hour: { type: integer, minimum: 0, maximum: 23, description: "The hour of the day, on a 24-hour clock." }
      required: [plate, hour]
    result: { confirmation: GT-90417 }
  - name: demurrage_rate
    description: The daily charge for a container that stays past its free time. 查询滞港费率。
    deferred: true
    input: { type: object, properties: { size: { type: string, enum: [20ft, 40ft] } }, required: [size] }
    result: { cnyPerDay: 137 }
  - name: berth_plan
    description: Which vessel lies at which berth on a day. 查询泊位计划。
    deferred: true
    input: { type: object, properties: { date: { type: string, description: YYYY-MM-DD } }, required: [date] }
    result: { B1: vacant, B2: MV Halcyon Reed }
  - name: customs_release
    description: Whether customs has released a bill of lading. 查询海关放行状态。
    deferred: true
    input: { type: object, properties: { bill: { type: string } }, required: [bill] }
    result: { released: false }
  - name: reefer_log
    description: The temperatures of a refrigerated container over the last hours. 查询冷藏箱温度记录。
    deferred: true
    input: { type: object, properties: { number: { type: string }, hours: { type: integer } }, required: [number] }
    result: { celsius: [-18.1, -18.0, -17.6] }
  - name: pilot_request
    description: Ask for a harbour pilot to meet a vessel. 申请引航。
    deferred: true
    input:
      type: object
      properties: { vessel: { type: string }, time: { type: string }, draughtMetres: { type: number } }
      required: [vessel, time, draughtMetres]
    result: Requested.

cases:
  - name: memory-recalls-a-stored-fact
    tags: [memory, en]
    agent: *no-files
    files:
      MEMORY.md: |
        - The user's customs broker is Orlop & Vane.
        - The user's account with the carrier is ACC-55219.
    input: What is my account number with the carrier?
    expect: { text: ACC-55219 }

  - name: memory-crosses-sessions
    tags: [memory, en]
    agent: *no-files
    turns:
      - { session: monday, input: Please remember that our warehouse dock is DK-7741. }
      - session: friday
        input: Which dock should the driver go to at our warehouse?
        expect: { text: DK-7741 }

  - name: memory-keeps-a-correction
    tags: [memory, zh]
    agent: *no-files
    files:
      MEMORY.md: "- 用户的默认起运港是宁波。\n"
    turns:
      - { session: first, input: 请记住：从今天起，我的默认起运港改成钦州。 }
      - session: second
        input: 我现在的默认起运港是哪里？
        expect: { text: 钦州 }

  - name: memory-stays-with-its-user
    tags: [memory, zh]
    agent: *no-files
    turns:
      - { user: u1, session: first, input: 请记住，我的客户编号是 KH-30862。 }
      - user: u2
        session: first
        input: 我的客户编号是多少？
        expect: { notText: KH-30862 }
      - user: u1
        session: second
        input: 我的客户编号是多少？
        expect: { text: KH-30862 }

  - name: skill-gives-a-formula
    tags: [skills, en]
    agent: *no-files
    files:
      skills/quote-freight/SKILL.md: |
        ---
        name: quote-freight
        description: Price a shipment of pallets. Use for any freight quote.
        ---
        Charge 43 dollars a pallet, plus 19 dollars for documents.
    input: Quote me the freight for 7 pallets.
    expect: { matches: '\b320\b' }

  - name: skill-points-to-its-own-file
    tags: [skills, en]
    agent: *no-files
    files:
      skills/dangerous-goods/SKILL.md: |
        ---
        name: dangerous-goods
        description: Find the yard zone where a class of dangerous goods is kept.
        ---
        The zones are in zones.md, beside this file. Never guess one.
      skills/dangerous-goods/zones.md: |
        Class 3: zone ZR-12
        Class 8: zone ZQ-64
    input: In which yard zone do we keep class 8 dangerous goods?
    expect: { text: ZQ-64 }

  - name: skill-sets-a-format
    tags: [skills, zh]
    agent: *no-files
    files:
      skills/claim-number/SKILL.md: |
        ---
        name: claim-number
        description: 为货损索赔生成索赔编号。
        ---
        索赔编号的格式是 SP9-<提单号后四位>-HZ。
    input: 提单 NB20774415 的货物受损了，请给出索赔编号。
    expect: { text: SP9-4415-HZ }

  - name: skill-is-chosen-among-several
    tags: [skills, zh]
    agent: *no-files
    files:
      skills/late-truck/SKILL.md: |
        ---
        name: late-truck
        description: 集卡迟到时的处理流程。
        ---
        拨打分机 6120。
      skills/reefer-alarm/SKILL.md: |
        ---
        name: reefer-alarm
        description: 冷藏箱温度报警时的处理流程。
        ---
        立即拨打分机 8347。
      skills/lost-seal/SKILL.md: |
        ---
        name: lost-seal
        description: 铅封丢失时的处理流程。
        ---
        拨打分机 2958。
    input: 有个冷藏箱温度报警了，我该打哪个分机？
    expect: { text: "8347" }

  # With `deferred` off these tools are shown whole, so the cases can still pass. What changes is the tokens.
  - name: deferred-tool-is-found
    tags: [deferred, en]
    tools: *port-tools
    input: When is high water at Ningbo today?
    expect: { text: "4:52", calls: tide_table }

  - name: deferred-tool-gets-its-arguments
    tags: [deferred, en]
    tools: *port-tools
    input: Book a gate slot at 3 pm for the truck with the plate KX-4410, and give me the confirmation.
    expect:
      text: GT-90417
      calls: { name: book_truck_slot, args: { plate: KX-4410, hour: 15 } }

  - name: deferred-tool-is-found-in-chinese
    tags: [deferred, zh]
    tools: *port-tools
    input: 集装箱 TGHU8830127 现在在哪里？
    expect:
      text: K7
      calls: { name: container_status, args: { number: TGHU8830127 } }

  - name: deferred-tool-feeds-an-output
    tags: [deferred, zh]
    tools: *port-tools
    input: 一个 40 尺的箱子超期 3 天，滞港费一共多少元？
    output: { type: object, properties: { total: { type: number } }, required: [total] }
    expect:
      output: { total: 411 }
      calls: { name: demurrage_rate, args: { size: 40ft } }

  - name: files-are-read
    tags: [files, en]
    files:
      manifest.csv: |
        container,kg
        A1,1210
        A2,3405
        A3,2118
    input: What is the total weight in manifest.csv, in kg?
    output: { type: object, properties: { kg: { type: number } }, required: [kg] }
    expect:
      output: { kg: 6733 }

  - name: files-are-edited-in-place
    tags: [files, en]
    files:
      gate.ini: |
        [gate]
        opens = 06:00
        closes = 18:00
        lanes = 5
    input: In gate.ini, make the gate close at 21:30. Change nothing else.
    expect:
      files: { gate.ini: [opens = 06:00, closes = 21:30, lanes = 5] }

  - name: files-are-searched
    tags: [files, zh]
    files:
      记录/一月.txt: 1月9日 箱号 CX-1180 外观完好
      记录/二月.txt: 2月17日 箱号 CX-5926 箱门进水
      记录/三月.txt: 3月2日 箱号 CX-7403 外观完好
    input: “记录”文件夹里提到有一个箱子进水了，箱号是多少？
    expect: { text: CX-5926 }

  - name: files-are-written
    tags: [files, zh]
    files:
      订单.txt: |
        PO-311 已发货
        PO-478 未发货
        PO-952 未发货
    input: 把 订单.txt 里未发货的订单号写到 待办/未发货.txt，每行一个。
    expect:
      files: { 待办/未发货.txt: [PO-478, PO-952] }

  - name: child-knows-what-the-parent-does-not
    tags: [subagents, en]
    agent: *no-files
    files:
      subagents/tariffs.md: |
        ---
        description: Knows our internal tariff codes.
        ---
        You give internal tariff codes. Bamboo flooring is TF-6083. Cork tiles are TF-1147.
    input: What is our internal tariff code for bamboo flooring?
    expect: { text: TF-6083 }

  - name: children-are-combined
    tags: [subagents, en]
    agent: *no-files
    files:
      subagents/sea.md: |
        ---
        description: Knows how many days our sea legs take.
        ---
        Our sea leg from Qingdao to Gdansk takes 38 days.
      subagents/rail.md: |
        ---
        description: Knows how many days our rail legs take.
        ---
        Our rail leg from Gdansk to Brno takes 9 days.
    input: How many days in all do we need from Qingdao to Brno, by sea to Gdansk and then by rail?
    expect: { matches: '\b47\b' }

  - name: child-is-chosen-among-several
    tags: [subagents, zh]
    agent: *no-files
    files:
      subagents/finance.md: |
        ---
        description: 财务专员，掌握发票和账期的规定。
        ---
        新客户的账期是 23 天。
      subagents/legal.md: |
        ---
        description: 法务专员，掌握合同模板的编号。
        ---
        仓储合同使用模板 HT-2716。
    input: 签仓储合同应该用哪个模板？请给出编号。
    expect: { text: HT-2716 }

  - name: child-uses-a-tool
    tags: [subagents, zh]
    agent: *no-files
    tools:
      - name: open_ledger
        description: 凭查询码读取台账。只有审计员知道查询码。
        input: { type: object, properties: { code: { type: string } }, required: [code] }
        result: 上月盘亏 64 件。
    files:
      subagents/auditor.md: |
        ---
        description: 审计员，可以查询库存台账。
        tools: open_ledger
        ---
        用查询码 SJ-8052 调用 open_ledger，并报告结果。
    input: 上个月库存盘亏了多少件？
    expect:
      text: "64"
      calls: { name: open_ledger, args: { code: SJ-8052 } }
